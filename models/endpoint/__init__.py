"""A loopback server that speaks as OpenAI's does, for programs that call it."""
