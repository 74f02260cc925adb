// What both TypeScript clients do for `cargo xtask interop`; xtask/src/interop/bridge.rs describes the exchange.

import { createInterface } from "node:readline";

/**
 * @typedef {{ command: string, args: string[], env: Record<string, string>, cwd: string }} Program
 * @typedef {{ url: string, token: string }} Address
 * @typedef {object} Connected
 * @property {() => Promise<{ tools: unknown[] }>} listTools
 * @property {(call: { name: string, arguments: Record<string, unknown> }) => Promise<unknown>} callTool
 * @property {() => Promise<void>} close
 */

/** @type {Program | Address} */
export const target = JSON.parse(process.argv[2]);

export const identity = { name: "interop", version: "1" };

/** @type {{ action: "accept", content: { confirm: boolean } }} */
export const confirmation = { action: "accept", content: { confirm: true } };

/** @param {Address} address */
export function authorized(address) {
  return { requestInit: { headers: { authorization: `Bearer ${address.token}` } } };
}

/**
 * @param {Connected} client
 * @param {string | undefined} revision
 */
export async function relay(client, revision) {
  console.log(JSON.stringify({ revision, tools: (await client.listTools()).tools }));
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
  }
  await client.close();
}
