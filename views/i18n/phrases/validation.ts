import type { Phrases } from "./phrase.ts";

/** What zod says of a form's fields and of a config. These are its words, so a test holds them against it. */
export const validationPhrases: Phrases = {
  "Too small: expected number to be >={1}": "oczekiwano co najmniej {1}",
  "Too small: expected number to be >{1}": "oczekiwano więcej niż {1}",
  "Too big: expected number to be <={1}": "oczekiwano najwyżej {1}",
  "Too small: expected string to have >={1} characters": "za mało znaków (co najmniej {1})",
  "Too big: expected string to have <={1} characters": "za dużo znaków (najwyżej {1})",
  "Too small: expected array to have >={1} items": "za mało pozycji (co najmniej {1})",
  "Too big: expected array to have <={1} items": "za dużo pozycji (najwyżej {1})",
  "Invalid email address": "nieprawidłowy adres e-mail",
  "Invalid option: expected one of {1}": "oczekiwano jednego z: {1}",
  "Invalid string: must match pattern {1}": "tekst musi pasować do wzorca {1}",
  "Invalid input: expected {1}, received undefined": "brak wartości",
  "Invalid input: expected {1}, received {2}": "oczekiwano typu {1}, a jest {2}",
  "expected {1}, received {2}": "oczekiwano typu {1}, a jest {2}",
};
