import { unescape as percentDecode } from "node:querystring";
import { HttpPool, type PoolOptions, type RawRequest, type StreamedReply } from "./http-pool.js";

/** One request, with no retry, whose reply need not fit in memory. A user and password in its URL are sent as a login. */
export async function streamRequest(request: RawRequest & PoolOptions): Promise<StreamedReply> {
  const pool = new HttpPool(request);
  try {
    const reply = await pool.send({ ...request, headers: { ...loginIn(request.url), ...request.headers } });
    reply.body.once("close", () => void pool.close());
    return reply;
  } catch (error) {
    await pool.close();
    throw error;
  }
}

function loginIn({ username, password }: URL): { authorization?: string } {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}` };
}
