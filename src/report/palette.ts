export type Paint = (text: string) => string;

/** How a text report marks things. Where there is no colour, each gives its text back. */
export type Palette = Record<'red' | 'green' | 'yellow' | 'cyan' | 'bold' | 'dim', Paint>;
