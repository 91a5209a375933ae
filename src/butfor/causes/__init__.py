"""Events, targets, the but-for test and triggers."""
