<?xml version="1.0" encoding="UTF-8"?>
<!-- Pins Apache Hop for the lab. Maven only fetches: ./build compiles with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>weir.lab</groupId>
  <artifactId>hop</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties>
    <hop.version>2.12.0</hop.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.hop</groupId>
      <artifactId>hop-core</artifactId>
      <version>${hop.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hop</groupId>
      <artifactId>hop-engine</artifactId>
      <version>${hop.version}</version>
    </dependency>
    <!-- The plugins are compiled, unchanged, from the same release's sources. -->
    <dependency>
      <groupId>org.apache.hop</groupId>
      <artifactId>hop</artifactId>
      <version>${hop.version}</version>
      <type>zip</type>
      <classifier>source-release</classifier>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-math3</artifactId>
      <version>3.6.1</version>
    </dependency>
    <dependency>
      <groupId>org.projectlombok</groupId>
      <artifactId>lombok</artifactId>
      <version>1.18.34</version>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>2.2.224</version>
    </dependency>
  </dependencies>
</project>
