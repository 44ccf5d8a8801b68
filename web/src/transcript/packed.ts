import { fromBinary } from "@bufbuild/protobuf";
import { type ChatSubscribeResult, ChatSubscribeResultSchema } from "../gen/patchbay/v2/chat_pb";

/** A gateway that cannot pack a replay ignores the offer. */
export const CAN_UNPACK = typeof DecompressionStream === "function";

export async function unpack(packed: Uint8Array): Promise<ChatSubscribeResult> {
  const plain = new Blob([packed.slice()]).stream().pipeThrough(new DecompressionStream("gzip"));
  return fromBinary(ChatSubscribeResultSchema, new Uint8Array(await new Response(plain).arrayBuffer()));
}
