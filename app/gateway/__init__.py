"""`app mcp`: any number of tools behind one MCP server, which offers three in their place."""
