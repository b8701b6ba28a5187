"""What other memory servers offer over HTTP, besides their MCP tools."""
