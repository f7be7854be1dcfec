/** Reads a token's `sub`, only to keep visitors' chats apart in this browser. The server verifies it. */
export function subjectOf(token = ""): string {
  try {
    const base64Url = token.split(".")[1] ?? "";
    const base64 = base64Url.replaceAll("-", "+").replaceAll("_", "/");
    const claims = JSON.parse(atob(base64)) as { sub?: string };
    return claims.sub ?? "";
  } catch {
    return "";
  }
}
