"""All Redis access. `lua/common.lua` has the map of keys."""
