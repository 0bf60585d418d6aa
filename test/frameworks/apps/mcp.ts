// The tools, as an MCP server for the coding agents.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { getWeather } from "./harness.ts";

const inputSchema = { city: z.string() };
const server = new McpServer({ name: "trips", version: "1.0.0" });
server.registerTool("get_weather", { inputSchema, annotations: { readOnlyHint: true } }, ({ city }) => ({
  content: [{ type: "text", text: getWeather(city) }],
}));
server.registerTool("book_hotel", { inputSchema }, () => ({ content: [{ type: "text", text: "booked" }] }));
await server.connect(new StdioServerTransport());
