// The official TypeScript client 2.x, which speaks the stateless revision where the server does.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { authorized, confirmation, identity, relay, target } from "./bridge.js";

const client = new Client(identity, {
  capabilities: { elicitation: { form: {} } },
  versionNegotiation: { mode: "auto" },
});
client.setRequestHandler("elicitation/create", () => confirmation);
await client.connect(
  "url" in target
    ? new StreamableHTTPClientTransport(new URL(target.url), authorized(target))
    : new StdioClientTransport(target),
);
await relay(client, client.getNegotiatedProtocolVersion());
