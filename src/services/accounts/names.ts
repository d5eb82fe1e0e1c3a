import { Refused } from "./refusal.js";

const MOST_CHARACTERS = 32;
/**
 * Persian and several scripts of India need the two joiners for their spelling. One that followed a space would hide
 * that space from trimming, and so make a second name that looks the same.
 */
const JOINERS = /(?<=[\p{L}\p{M}])(?:\u200c|\u200d)/gu;
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .'·・་-]*$/u;
const INVISIBLE_OR_STACKED = /\p{Default_Ignorable_Code_Point}|\p{M}{5}/u;
/** These have letters that look alike, with which one player could pass for another. */
const SIMILAR_SCRIPTS = [/\p{Script=Latin}/u, /\p{Script=Cyrillic}/u, /\p{Script=Greek}/u];

/** `name` is what players see, and `key` is the same for names that differ only in case, width or encoding. */
export function readName(given: string): { name: string; key: string } {
  // A phone's keyboard may add a space, or curl an apostrophe.
  const name = given.normalize("NFKC").trim().replace(/ +/g, " ").replaceAll("’", "'");
  const visible = name.replace(JOINERS, "");
  if (Array.from(name).length > MOST_CHARACTERS || !NAME.test(visible) || INVISIBLE_OR_STACKED.test(visible))
    throw new Refused(
      `a name has 1 to ${MOST_CHARACTERS} letters or digits, and may have spaces and _ - . ' too`,
    );
  if (SIMILAR_SCRIPTS.filter((script) => script.test(name)).length > 1)
    throw new Refused("a name cannot mix Latin, Cyrillic and Greek letters");
  return { name, key: foldCase(visible) };
}

/** Going through both cases folds such letters as ß and the final sigma too. */
export function foldCase(text: string): string {
  return text.toLowerCase().toUpperCase().toLowerCase().normalize("NFKC");
}
