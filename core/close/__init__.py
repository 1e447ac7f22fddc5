"""The month-end close: an approval, the journal, and the forecast that they give."""
