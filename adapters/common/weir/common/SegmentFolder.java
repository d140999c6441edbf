package weir.common;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;

/** Numbered files in a folder. The oldest are deleted to keep this process within its bound. */
final class SegmentFolder implements Destination {
  private static final int SEGMENTS = 8;

  /** The job may need the same disk, so it leaves this much free, or a twentieth of a small one. */
  private static final long RESERVE_BYTES = 256 << 20;

  private final Path folder;
  private final String stem;
  private final long mostBytes;
  private final Deque<File> closed = new ArrayDeque<>();
  private long closedBytes;
  private int number;
  private File current;
  private RandomAccessFile file;
  private long length;

  SegmentFolder(Path folder, String stem, long mostBytes) {
    this.folder = folder;
    this.stem = stem;
    this.mostBytes = mostBytes;
  }

  /** Anyone may delete the files, or the folder, at any time. */
  @Override
  public boolean open() throws IOException {
    if (file != null && length < mostBytes / SEGMENTS && current.length() == length) {
      return false;
    }
    close();
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    current = folder.resolve(String.format(Locale.ROOT, "%s-%06d.json", stem, number)).toFile();
    requireSpace(0);
    file = new RandomAccessFile(current, "rw");
    length = 0;
    return true;
  }

  @Override
  public void write(byte[]... parts) throws IOException {
    long bytes = 0;
    for (byte[] part : parts) {
      bytes += part.length;
    }
    makeRoom(bytes);
    requireSpace(bytes);
    try {
      for (byte[] part : parts) {
        file.write(part);
      }
    } catch (IOException failure) {
      file.setLength(length); // No half event stays behind.
      throw failure;
    }
    length += bytes;
  }

  private void makeRoom(long bytes) throws IOException {
    while (closedBytes + length + bytes > mostBytes) {
      if (closed.isEmpty()) {
        throw new IOException("a tenth of a second of events does not fit in disk=" + mostBytes);
      }
      Files.deleteIfExists(closed.element().toPath());
      closed.remove();
      measureClosed();
    }
  }

  private void measureClosed() {
    closed.removeIf(segment -> !segment.exists());
    closedBytes = closed.stream().mapToLong(File::length).sum();
  }

  private void requireSpace(long bytes) throws IOException {
    File place = folder.toFile();
    long freeBytes = place.getUsableSpace() - bytes;
    if (freeBytes < RESERVE_BYTES && freeBytes < place.getTotalSpace() / 20) {
      throw new IOException("the disk is nearly full");
    }
  }

  @Override
  public void close() {
    if (file == null) {
      return;
    }
    try {
      file.close();
    } catch (IOException alreadyBroken) {
      // It is given up either way.
    }
    file = null;
    if (length > 0 || !current.delete()) {
      closed.add(current);
      number++;
      measureClosed();
    }
  }

  @Override
  public String toString() {
    return folder.toString();
  }
}
