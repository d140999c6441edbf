package weir.common;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;

/** A reader that listens on a TCP port. Each attempt looks its name up anew. */
final class Connection implements Destination {
  private static final int CONNECT_TIMEOUT_MS = 2000;

  private final URI address;
  private Socket socket;

  Connection(URI address) {
    this.address = address;
  }

  @Override
  public boolean open() throws IOException {
    if (socket != null) {
      return false;
    }
    socket = new Socket(Proxy.NO_PROXY);
    socket.setTcpNoDelay(true);
    socket.setKeepAlive(true);
    socket.connect(new InetSocketAddress(address.getHost(), address.getPort()), CONNECT_TIMEOUT_MS);
    // With nobody listening, the kernel can pick the reader's own port and connect it to itself.
    if (socket.getLocalSocketAddress().equals(socket.getRemoteSocketAddress())) {
      throw new IOException("nothing listens there");
    }
    return true;
  }

  @Override
  public void write(byte[]... parts) throws IOException {
    for (byte[] part : parts) {
      socket.getOutputStream().write(part);
    }
  }

  @Override
  public void close() {
    try {
      if (socket != null) {
        socket.close();
      }
    } catch (IOException alreadyBroken) {
      // It is given up either way.
    }
    socket = null;
  }

  @Override
  public String toString() {
    return address.toString();
  }
}
