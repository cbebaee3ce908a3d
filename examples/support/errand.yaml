mcp:
  shop:
    # A sample shop. For your own, give its MCP server's command, or its url and headers.
    command: node
    args: [sample/shop-server.mjs]
    tools:
      get_order: read
      # A write, so it waits for approval. This shop reports an error only when it has paid nothing.
      refund_order: { onError: failed }
