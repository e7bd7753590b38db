/** A volume sets this key when it erases something. A local server then rewrites the volume's file as it next starts. */
export const ERASED_KEY = "has_erased";
