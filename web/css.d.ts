/** In the widget's build a style sheet is its text. Pages import one only for its effect. */
declare module "*.css" {
  const text: string;
  export default text;
}
