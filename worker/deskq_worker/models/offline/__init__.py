"""A stand-in for a model that needs no key. It is no AI: it follows literal steps by OCR."""
