/** A reply whose connection is lost after its headers. */
export function cutShort(): Response {
  return new Response(new ReadableStream({ start: (body) => body.error(new TypeError("network error")) }));
}
