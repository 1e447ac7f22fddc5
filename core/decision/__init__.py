"""What-ifs. Each is the monthly model again, with something changed."""
