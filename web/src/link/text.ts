import { configureTextEncoding, getTextEncoding } from "@bufbuild/protobuf/wire";

/** The default decoder drops a string's leading byte order mark, and saving the file would then lose it. */
export function keepByteOrderMarks(): void {
  const lenient = new TextDecoder("utf-8", { ignoreBOM: true });
  const fatal = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true });
  configureTextEncoding({
    ...getTextEncoding(),
    decodeUtf8: (bytes, strict) => (strict ? fatal : lenient).decode(bytes),
  });
}
