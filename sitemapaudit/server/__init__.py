"""The web page, the JSON API and the MCP tools: thin fronts on the spider and the validator."""
