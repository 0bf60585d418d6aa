/** Ids often differ only at their ends. */
const tailLength = 6;

/** An id that gives way in its middle. */
export function Id({ children: id }: { children: string }) {
  const characters = [...id];
  return (
    <code className="id muted" title={id}>
      <span className="cut">{characters.slice(0, -tailLength).join("")}</span>
      <span>{characters.slice(-tailLength).join("")}</span>
    </code>
  );
}
