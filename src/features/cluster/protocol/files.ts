import { createCipheriv, createHmac } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as NodeReadableStream } from "node:stream/web";
import { JetStreamApiError, type JetStreamClient } from "@nats-io/jetstream";
import { type ObjectInfo, type ObjectStore, Objm } from "@nats-io/obj";
import { failed, notFound, overLimit } from "../../../core/errors.ts";
import { keepTrying } from "./connection.ts";

/** A download is begun again after this long without a chunk. The client waits for ever on one that a failover lost. */
const STALLED_MS = 10_000;
/** JetStream's codes for that. Any other refusal passes, as when a cluster elects a leader. */
const STORAGE_FULL = [10023, 10077];

/** Encrypts or decrypts, which in this mode are the same. Each name has a key of its own, so the counter may start at 0. */
async function* applyCipher(chunks: AsyncIterable<Uint8Array>, key: string, name: string): AsyncGenerator<Uint8Array> {
  const cipher = createCipheriv("aes-256-ctr", createHmac("sha256", key).update(name).digest(), Buffer.alloc(16));
  for await (const chunk of chunks) yield cipher.update(chunk);
}

/**
 * Files in a bucket of JetStream's object store. They are encrypted, since a whole pool can read the bucket. The reader
 * must check what it gets: a bundle by its commit, and an artifact by its digest.
 */
export class FileBucket {
  constructor(
    private readonly client: JetStreamClient,
    private readonly name: string,
  ) {}

  private open(): Promise<ObjectStore> {
    return new Objm(this.client).open(this.name, false);
  }

  /** When the last acknowledgement of an upload is lost, the client deletes the chunks, and their description stays. */
  private async isWhole({ deleted, chunks, nuid }: ObjectInfo): Promise<boolean> {
    if (deleted || chunks === 0) return !deleted;
    const { streams } = await this.client.jetstreamManager(false);
    return (await streams.getMessage(`OBJ_${this.name}`, { last_by_subj: `$O.${this.name}.C.${nuid}` })) !== null;
  }

  /** A name stands for one content. What is there is not replaced, since someone may be reading it. */
  upload(name: string, key: string, file: string, signal: AbortSignal): Promise<ObjectInfo> {
    const put = async (): Promise<ObjectInfo> => {
      const store = await this.open();
      const present = await store.info(name);
      if (present && (await this.isWhole(present))) return present;
      const source = createReadStream(file);
      try {
        const encrypted = Readable.from(applyCipher(source, key, name), { objectMode: false });
        return await store.put({ name }, Readable.toWeb(encrypted) as unknown as ReadableStream<Uint8Array>);
      } catch (error) {
        const isRefused = error instanceof JetStreamApiError && STORAGE_FULL.includes(error.code);
        if (!source.errored && !isRefused) throw error;
        throw failed("upload_failed", `${file} could not be sent: ${error}`, "Check the disk, here and on the server.");
      } finally {
        source.destroy();
      }
    };
    return keepTrying(`send ${file}`, put, signal);
  }

  /** The client checks the content against the digest in what this returns. */
  download(name: string, key: string, file: string, maxBytes: number, signal: AbortSignal): Promise<ObjectInfo> {
    const get = async (): Promise<ObjectInfo> => {
      const store = await this.open();
      // We make no links, and the client would follow one in a circle, or into another pool's bucket.
      const found = !(await store.info(name))?.options?.link && (await store.get(name));
      if (!found) throw notFound("object_expired", "What was sent for this run is gone.", "Submit it again.");
      // The stream fails with the same error.
      found.error.catch(() => {});
      let bytes = 0;
      const stalled = new AbortController();
      const silence = setTimeout(() => stalled.abort(), STALLED_MS);
      await pipeline(
        Readable.fromWeb(found.data as unknown as NodeReadableStream),
        async function* (chunks: AsyncIterable<Uint8Array>) {
          for await (const chunk of applyCipher(chunks, key, name)) {
            silence.refresh();
            bytes += chunk.length;
            if (bytes > maxBytes) throw overLimit("object_too_large", `It is over ${maxBytes} bytes.`, "Send less.");
            yield chunk;
          }
        },
        createWriteStream(file, { mode: 0o600 }),
        { signal: AbortSignal.any([signal, stalled.signal]) },
      ).finally(() => clearTimeout(silence));
      return found.info;
    };
    return keepTrying(`receive ${name}`, get, signal);
  }

  /** What this fails to delete expires by itself. */
  async delete(name: string): Promise<void> {
    await this.open()
      .then((store) => store.delete(name))
      .catch(() => {});
  }
}
