"""One function's arguments: the options for each, the evidence for those, and the best set of them."""
