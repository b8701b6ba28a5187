"""OAuth 2.1 as MCP has it. The SDK's handlers speak the protocol, over `provider`."""
