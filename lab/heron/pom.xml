<?xml version="1.0" encoding="UTF-8"?>
<!-- Pins Heron for the lab. Maven only fetches: ../topologies/jvm compiles with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>weir.lab</groupId>
  <artifactId>heron</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.twitter.heron</groupId>
      <artifactId>heron-storm</artifactId>
      <version>0.17.8</version>
    </dependency>
  </dependencies>
</project>
