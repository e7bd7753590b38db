import { Buffer } from "node:buffer";
import { constants, deflateRawSync, inflateRawSync } from "node:zlib";

/** What ledgers and notes have in common, so that even one alone deflates well. Stored rows need it: it can never change. */
const dictionary = Buffer.from(
  '{"type":"decision","id":"","conversation_id":"","exchange_id":"","action":"follow_up","detail":"","reason":"",' +
    '"rule":"until"}{"type":"delegation","description":null,"modified_files":[],"subagent_id":null,' +
    '"subagent_type":"","summary":null,"task":"["tool","",{"name":"","duration_ms":null,"failed":false}],' +
    '["attachment","",{"type":"file","file_path":"/Users/"},0,0],["extra","permission_mode","default",0,0],' +
    '["extra","stop_hook_active",false,0,0],["extra","composer_mode","agent",1,0],["file","","/home/src/",0,0],' +
    '"is_stand_in":true,{"agent":"claude-code","codex","gemini","cursor","generation_id":"","owner":null,' +
    '"started_at":17,"prompts":[{"digest":"","at":17,"bytes":,"redactions":0,"usage":null,"length":}],' +
    '"responses":[{"digest":"","at":17,"bytes":,"redactions":0,"usage":{"input_tokens":,"output_tokens":,' +
    '"cache_read_tokens":0,"cache_write_tokens":0},"length":}],"stop":null,"stop":{"status":"completed",' +
    '"loop_count":null,"usage":null},"facts":{"conversation_id":{"rank":0,"at":17,"value":"","redactions":0},' +
    '"model":{"rank":0,"at":17,"value":"","redactions":0},"agent_version":null,"user":{"rank":0,"at":17,' +
    '"value":".com","redactions":0},"workspace_roots":{"rank":0,"at":17,"value":["/"],"redactions":0}},' +
    '"details":[],"details_cutoff":null,"warnings":[]}',
);

export function deflate(text: string): Uint8Array {
  return deflateRawSync(text, { dictionary });
}

/** Given only the head of what was deflated, it returns the head of the text. */
export function inflate(deflated: ArrayBuffer): string {
  return inflateRawSync(deflated, { dictionary, finishFlush: constants.Z_SYNC_FLUSH }).toString();
}
