// An agent connects to its MCP servers as it starts, when the local server may be stopped. So it runs this instead, which
// passes each message on over HTTP and starts the server as needed.
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import { homeAt } from "../../../hook/system/home.ts";
import { wakeLocalServer } from "../../../hook/system/local-server.ts";
import { readLogin } from "../../laptop/login/saved.ts";

const INTERNAL_ERROR = -32603;

const home = homeAt(process.argv[2]);
const login = readLogin(home);
if (!login) throw new Error('There is no reading token. Run "turnlog setup".');
const agent = new StdioServerTransport();
const requestInit = { headers: { authorization: `Bearer ${login.token}` } };
const server = new StreamableHTTPClientTransport(new URL(`${login.url}/mcp`), { requestInit });
server.onmessage = (message): unknown => agent.send(message);
agent.onmessage = async (message): Promise<void> => {
  try {
    await wakeLocalServer(home, login.url);
    await server.send(message);
  } catch (thrown) {
    const error = { code: INTERNAL_ERROR, message: errorMessage(thrown) };
    if ("method" in message && "id" in message) await agent.send({ jsonrpc: "2.0", id: message.id, error });
  }
};
await Promise.all([server.start(), agent.start()]);
