"""The monthly model: from inputs and a design to every money figure."""
