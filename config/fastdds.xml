<?xml version="1.0" encoding="UTF-8"?>
<!--
  Gives Fast DDS enough shared memory for images: its stock 512 KiB is less than one frame, and half of all best-effort
  frames are lost. The process that publishes needs it most, so start the camera's driver with it too:

    export FASTRTPS_DEFAULT_PROFILES_FILE=$(ros2 pkg prefix rgbd_tracker)/share/rgbd_tracker/config/fastdds.xml

  It names no network transport and no peer, so who can discover the node stays as ROS's own settings have it.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>images</transport_id>
      <type>SHM</type>
      <maxMessageSize>8388608</maxMessageSize>
      <segment_size>33554432</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="rgbd_tracker" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>images</transport_id>
      </userTransports>
      <!-- A new process often misses the others' greeting, and waits for the next: at the stock rate, for up to 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>500000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
