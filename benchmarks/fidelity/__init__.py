"""Is what was asked for what the application got? Texts and clicks, toolkit by toolkit."""
