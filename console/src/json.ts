// JSON that keeps every digit: a 64-bit id must be shown, and sent, exactly as it is.

export type Json = null | boolean | number | string | Digits | Json[] | { [key: string]: Json };

/** An integer too large for a JavaScript number. */
export class Digits {
  constructor(readonly text: string) {}
}

export function parse(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value: unknown, context?: { source: string }) => {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
    return new Digits(context?.source ?? `about ${value}`); // an older browser has already rounded it
  });
}

export function stringify(value: unknown): string {
  if (value instanceof Digits) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const given = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${given.map(([key, each]) => `${JSON.stringify(key)}:${stringify(each)}`).join(",")}}`;
}

export function isObject(value: unknown): value is Record<string, Json> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Digits);
}

/** What a person typed in the field `name`. Nothing is null. */
export function typed(text: string, name: string): Json {
  try {
    return parse(text.trim() || "null") as Json;
  } catch (error) {
    throw new Error(`${name} is not JSON: ${(error as Error).message}. Text needs "double quotes".`);
  }
}
