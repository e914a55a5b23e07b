import { createReadStream, statSync } from "node:fs";
import type { Readable } from "node:stream";
import { ConnectorError, describeError } from "connector/contracts";
import type { ArchiveSettings } from "./settings.js";
import type { Store } from "./store.js";

const MOST_KEYS_PER_DELETE = 1000;

/** The bucket of an `s3://` URL, and its prefix, which is empty or ends in `/`. */
export function s3Location(url: string): { bucket: string; prefix: string } | undefined {
  if (!url.startsWith("s3://")) return undefined;
  const [bucket = "", ...folders] = url.slice("s3://".length).split("/");
  return { bucket, prefix: folders.map((folder) => folder && `${folder}/`).join("") };
}

export async function s3Store(
  { bucket: Bucket, prefix }: { bucket: string; prefix: string },
  settings: ArchiveSettings,
  timeout: number,
): Promise<Store> {
  // Its notice about future versions of Node would be printed on every run.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const { S3, paginateListObjectsV2 } = await import("@aws-sdk/client-s3");
  const { endpoint, access_key_id: accessKeyId, secret_access_key: secretAccessKey } = settings;
  const client = new S3({
    region: settings.region ?? (endpoint && "us-east-1"),
    endpoint,
    forcePathStyle: endpoint !== undefined,
    followRegionRedirects: true,
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
    requestHandler: { connectionTimeout: timeout, socketTimeout: timeout },
  });
  const explained = <Result>(work: () => Promise<Result>): Promise<Result> =>
    work().catch((error: Error & { $metadata?: { httpStatusCode?: number } }) => {
      const isSetting =
        [301, 403, 404].includes(error.$metadata?.httpStatusCode ?? 0) ||
        /Region is missing|credentials/i.test(error.message);
      throw new ConnectorError(
        isSetting ? "config" : "transient",
        `The archive s3://${Bucket} failed: ${describeError(error)}`,
        { cause: error },
      );
    });

  return {
    put: (key, contents) =>
      explained(async () => {
        const body =
          "file" in contents
            ? { Body: createReadStream(contents.file), ContentLength: statSync(contents.file).size }
            : { Body: contents.text };
        await client.putObject({ Bucket, Key: prefix + key, ...body });
      }),
    get: (key) => explained(async () => (await client.getObject({ Bucket, Key: prefix + key })).Body as Readable),
    list: (folder) =>
      explained(async () => {
        const keys: string[] = [];
        for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix: prefix + folder })) {
          keys.push(...Contents.map(({ Key = "" }) => Key.slice(prefix.length)));
        }
        return keys;
      }),
    remove: (keys) =>
      explained(async () => {
        for (let start = 0; start < keys.length; start += MOST_KEYS_PER_DELETE) {
          const Objects = keys.slice(start, start + MOST_KEYS_PER_DELETE).map((key) => ({ Key: prefix + key }));
          const { Errors: [refused] = [] } = await client.deleteObjects({ Bucket, Delete: { Objects, Quiet: true } });
          if (refused) throw new Error(`${refused.Key} was not deleted: ${refused.Message}`);
        }
      }),
    close: () => client.destroy(),
  };
}
