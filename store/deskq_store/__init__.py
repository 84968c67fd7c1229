"""The only code that knows Redis keys. `lua/common.lua` maps them."""
