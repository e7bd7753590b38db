// Tells generated text from text that is made of words.

/** Long, and not made of words. */
export function looksRandom(whole: string): boolean {
  const value = whole.slice(0, 64);
  if (value.length < 16 || /[^!-~]|:\/\/|\\[ux]|^-?\d+\.\d|^0x\w{40}$/.test(value)) return false;
  // A change from a small letter to a capital, or between a letter and a digit, starts a new part of an identifier.
  const changes = value.length - value.replace(/[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])/g, "").length;
  if (changes >= (/^(?:[a-z\d]+|[A-Z\d]+)$/.test(value) ? 4 : value.length / 3)) return true;
  // Short parts, as in `os.fs.tmp_db`, are no words either, but a random value has a long run somewhere.
  const hasLongRun =
    /(?:^|[^A-Za-z\d])[A-Za-z\d]{12}/.test(value) || (changes > 1 ? /[^\w./:|-]/ : /[@#%^].*[@#%^&*!?$]/).test(value);
  return hasLongRun && wordShare(value) < 0.5;
}

/** How much of a value's letters and digits is in parts that could be spoken. */
export function wordShare(value: string): number {
  const parts = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const words = parts.filter((part) => part.length > 2 && /[aeiouy]/i.test(part) && !/[^aeiouy]{5}/i.test(part));
  return words.join("").length / (parts.join("").length || 1);
}
