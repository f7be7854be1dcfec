// Images travel inside the request, as the model's provider may be unable to reach this server.

export const maxImages = 4;
/** Four of these and a long message fit the server's default request limit of 1 MiB. */
const maxUrlLength = 200_000;
const maxSide = 1280;

/** Redraws an image as a small JPEG, upright and without its metadata, and returns its data: URL. */
export async function shrink(file: File): Promise<string> {
  const bitmap = await createImageBitmap(file);
  const canvas = document.createElement("canvas");
  try {
    const longestSide = Math.max(bitmap.width, bitmap.height);
    for (let scale = Math.min(1, maxSide / longestSide); ; scale *= 0.8) {
      canvas.width = Math.ceil(bitmap.width * scale);
      canvas.height = Math.ceil(bitmap.height * scale);
      const context = canvas.getContext("2d");
      if (!context) throw new Error("this browser cannot draw");
      context.fillStyle = "#fff"; // JPEG has no transparency
      context.fillRect(0, 0, canvas.width, canvas.height);
      context.imageSmoothingQuality = "high";
      context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
      const url = canvas.toDataURL("image/jpeg", 0.8);
      if (url.length <= maxUrlLength) return url;
    }
  } finally {
    bitmap.close();
  }
}
