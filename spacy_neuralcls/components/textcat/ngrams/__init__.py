"""The linear n-gram model that is blended with the network."""
