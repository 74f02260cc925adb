// The official TypeScript SDK 1.x, which begins a session with `initialize`.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { authorized, confirmation, identity, relay, target } from "./bridge.js";

/** @type {import("@modelcontextprotocol/sdk/shared/transport.js").Transport} */
const transport =
  "url" in target
    ? new StreamableHTTPClientTransport(new URL(target.url), authorized(target))
    : new StdioClientTransport(target);

// This client tells its transport the agreed revision, and nobody else.
/** @type {string | undefined} */
let revision;
const tellTransport = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (agreed) => {
  revision = agreed;
  tellTransport?.(agreed);
};

const client = new Client(identity, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => confirmation);
await client.connect(transport);
await relay(client, revision);
