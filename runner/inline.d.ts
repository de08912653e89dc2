/** A script or style sheet for a page, bundled and minified by the build. */
declare module '*?inline' {
  const text: string;
  export default text;
}
