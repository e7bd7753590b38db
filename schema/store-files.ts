/** A volume sets this key when it erases something. A local server then rewrites the volume's file as it next starts. */
export const ERASED_KEY = "has_erased";

/**
 * The directory lists a volume before its first write, and has a key with this prefix until that write is done. So a
 * local server can tell a volume whose file is lost from one that a crash kept from being made.
 */
export const UNWRITTEN_PREFIX = "unwritten:";

/** In a local server's state folder. */
export const ADMIN_TOKEN_FILE = "admin-token";
