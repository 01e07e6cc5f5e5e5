# The presets of `camera:=`. Topics are relative, so `namespace:=` moves a camera and its tracker together.
#
#   color, depth, camera_info   the driver's topics; depth is the one that is registered to colour
#   parameters                  for the tracker
#   driver                      what live.launch.py starts: a package's launch file, or its executable
#     launch                    the first of these that the package has; if empty, the user names one in driver_launch
#     install                   what to say when the package is missing

openni2:
  color: camera/rgb/image_raw
  depth: camera/depth/image
  camera_info: camera/rgb/camera_info
  driver:
    package: openni2_camera
    launch: [camera_only.launch.py]
    install: sudo apt install ros-$ROS_DISTRO-openni2-camera

kinect:
  color: kinect/rgb/image_raw
  depth: kinect/depth_registered/image_raw
  camera_info: kinect/rgb/camera_info
  driver:
    package: kinect_ros2
    node:
      executable: kinect_ros2_node
      namespace: kinect
      parameters: [{depth_registration: true}]
    install: build https://github.com/matlabbe/kinect_ros2 in your workspace

kinect2:
  color: kinect2/qhd/image_color_rect
  depth: kinect2/qhd/image_depth_rect
  camera_info: kinect2/qhd/camera_info
  driver:
    package: kinect2_bridge
    launch: [kinect2_bridge_launch.yaml, kinect2_bridge.launch.py]
    install: build https://github.com/krepa098/kinect2_ros2 in your workspace

azure_kinect:
  color: rgb/image_raw
  depth: depth_to_rgb/image_raw
  camera_info: rgb/camera_info
  driver:
    package: azure_kinect_ros_driver
    launch: [driver.launch.py]
    arguments: {fps: "30", color_resolution: 720P}
    install: build the humble branch of https://github.com/microsoft/Azure_Kinect_ROS_Driver in your workspace

realsense:
  color: camera/camera/color/image_raw
  depth: camera/camera/aligned_depth_to_color/image_raw
  camera_info: camera/camera/color/camera_info
  driver:
    package: realsense2_camera
    launch: [rs_launch.py]
    arguments: {align_depth.enable: "true", enable_sync: "true"}
    install: sudo apt install ros-$ROS_DISTRO-realsense2-camera

orbbec:
  color: camera/color/image_raw
  depth: camera/depth/image_raw
  camera_info: camera/color/camera_info
  driver:
    package: orbbec_camera
    launch: []
    arguments: {depth_registration: "true"}
    install: sudo apt install ros-$ROS_DISTRO-orbbec-camera, or build https://github.com/orbbec/OrbbecSDK_ROS2

gazebo:
  color: rgbd_camera/image
  depth: rgbd_camera/depth_image
  camera_info: rgbd_camera/camera_info
  parameters: {use_sim_time: true}
  driver:
    package: ros_gz_bridge
    node:
      executable: parameter_bridge
      arguments:
        - rgbd_camera/image@sensor_msgs/msg/Image[gz.msgs.Image
        - rgbd_camera/depth_image@sensor_msgs/msg/Image[gz.msgs.Image
        - rgbd_camera/camera_info@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo
        - /clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock
    install: sudo apt install ros-$ROS_DISTRO-ros-gz-bridge
