/** The answer's JSON. A failure is an Error with the board's `status` and `answer`, if it gave any. */
export async function call(method, path, body) {
  const response = await fetch(path, {
    method,
    headers: { "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  }).catch(() => {
    throw new Error("The board cannot be reached.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && (answer || response.status === 204)) return answer;
  const error = new Error(answer?.error ?? `The board answered ${response.status}.`);
  throw Object.assign(error, { status: response.status, answer });
}
