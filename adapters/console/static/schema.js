// Reading the JSON schemas that /schema gives.

/** The schema itself, behind any reference or "or null". */
export function resolve(schema = {}, root) {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...resolve(root.$defs[$ref.split("/").at(-1)], root), ...own };
  if (!anyOf) return own;
  const nullable = anyOf.some(({ type }) => type === "null");
  return {
    ...resolve(
      anyOf.find(({ type }) => type !== "null"),
      root,
    ),
    ...own,
    nullable,
  };
}

export const isRecord = (value) => value?.constructor === Object;
