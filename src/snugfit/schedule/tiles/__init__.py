"""Groups that go below the row, by computing some values more than once."""
