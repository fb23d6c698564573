import { createHash } from 'node:crypto';

export type JsonObject = Record<string, unknown>;

/** A resource that a simulator has no contract for, so that a new service can be rehearsed. It takes any JSON object. */
export interface Resource {
  /** The fields of the body that identify a record. Without them, equal bodies are one record. */
  key?: readonly string[];
  /** Runs for each record that is kept, before the reply. */
  onAccept?: (body: JsonObject) => unknown;
}

/** The key's values joined by hyphens, or else a digest of the body. */
export function recordKey({ key }: Resource, body: JsonObject): string {
  if (key) return key.map((field) => body[field]).join('-');
  return createHash('sha256').update(JSON.stringify(body)).digest('hex');
}

export function missingKeyField({ key = [] }: Resource, body: JsonObject | undefined): string | undefined {
  if (!body) return 'O corpo deve ser um objeto JSON';
  const missing = key.find((field) => body[field] === undefined || body[field] === null);
  return missing && `${missing}: campo obrigatório`;
}

/** The resources by the path that each has under `base`. A name may begin with a slash or not. */
export function byPath(base: string, resources: Record<string, Resource> = {}) {
  const entries = Object.entries(resources);
  return new Map(entries.map(([name, resource]) => [`${base}/${name.replace(/^\/+/, '')}`, { name, ...resource }]));
}
