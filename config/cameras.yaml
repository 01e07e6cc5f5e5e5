# The presets of `camera:=`. Topics are relative, so `namespace:=` moves a camera and its tracker together.
#
#   color, depth, camera_info   the driver's topics; depth is the one that is registered to colour
#   frame                       RViz's fixed frame: the camera's base, or the images' frame if the driver has no TF
#   optical                     true if that frame has y down and z forward
#   parameters                  for the tracker
#   driver                      what live.launch.py starts: a package's launch file, or its executable
#     launch                    the first of these that the package has; if empty, the user names one in driver_launch
#     arguments                 for that launch file; the same name on the command line overrides one
#     install                   what to say when the package is missing

openni2:
  color: camera/rgb/image_raw
  depth: camera/depth/image
  camera_info: camera/rgb/camera_info
  frame: camera_link
  driver:
    package: openni2_camera
    launch: [camera_only.launch.py]
    install: sudo apt install ros-$ROS_DISTRO-openni2-camera

kinect:
  color: kinect/rgb/image_raw
  depth: kinect/depth_registered/image_raw
  camera_info: kinect/rgb/camera_info
  frame: kinect_rgb
  optical: true
  driver:
    package: kinect_ros2
    node:
      executable: kinect_ros2_node
      namespace: kinect
      parameters: [{depth_registration: true}]
    install: >-
      build https://github.com/matlabbe/kinect_ros2 in your workspace;
      from Jazzy on, first change cv_bridge/cv_bridge.h to cv_bridge/cv_bridge.hpp in its sources

kinect2:
  color: kinect2/qhd/image_color_rect
  depth: kinect2/qhd/image_depth_rect
  camera_info: kinect2/qhd/camera_info
  frame: kinect2_rgb_optical_frame
  optical: true
  driver:
    package: kinect2_bridge
    launch: [kinect2_bridge_launch.yaml, kinect2_bridge.launch.py]
    install: >-
      build https://github.com/krepa098/kinect2_ros2 in your workspace;
      from Jazzy on, first change cv_bridge/cv_bridge.h to cv_bridge/cv_bridge.hpp in its sources

azure_kinect:
  color: rgb/image_raw
  depth: depth_to_rgb/image_raw
  camera_info: rgb/camera_info
  frame: camera_base
  driver:
    package: azure_kinect_ros_driver
    launch: [driver.launch.py]
    # The default depth mode stops at 15 fps, and by default the driver replaces the robot's description with its own.
    arguments: {fps: "30", color_resolution: 720P, depth_mode: NFOV_UNBINNED, overwrite_robot_description: "false"}
    install: >-
      build the humble branch of https://github.com/microsoft/Azure_Kinect_ROS_Driver in your workspace;
      from Jazzy on, first change cv_bridge/cv_bridge.h to cv_bridge/cv_bridge.hpp in its sources

realsense:
  color: camera/camera/color/image_raw
  depth: camera/camera/aligned_depth_to_color/image_raw
  camera_info: camera/camera/color/camera_info
  frame: camera_link
  driver:
    package: realsense2_camera
    launch: [rs_launch.py]
    arguments: {align_depth.enable: "true", enable_sync: "true"}
    install: sudo apt install ros-$ROS_DISTRO-realsense2-camera

orbbec:
  color: camera/color/image_raw
  depth: camera/depth/image_raw
  camera_info: camera/color/camera_info
  frame: camera_link
  driver:
    package: orbbec_camera
    launch: []
    arguments: {depth_registration: "true"}
    install: sudo apt install ros-$ROS_DISTRO-orbbec-camera, or build https://github.com/orbbec/OrbbecSDK_ROS2

oak:
  color: oak/rgb/image_raw
  depth: oak/stereo/image_raw
  camera_info: oak/rgb/camera_info
  frame: oak
  driver:
    package: depthai_ros_driver
    launch: [camera.launch.py]
    # Both would load a node into a container by an absolute name, which fails inside a namespace.
    arguments: {rectify_rgb: "false", rsp_use_composition: "false"}
    install: sudo apt install ros-$ROS_DISTRO-depthai-ros

zed:
  color: zed/zed_node/rgb/color/rect/image
  depth: zed/zed_node/depth/depth_registered
  camera_info: zed/zed_node/rgb/color/rect/camera_info
  frame: zed_camera_link
  driver:
    package: zed_wrapper
    launch: [zed_camera.launch.py]
    arguments: {camera_model: zed2i, publish_tf: "false"}  # or its own odometry would compete with the robot's
    root_namespace_only: true  # it loads its node into a container by an absolute name
    install: install the ZED SDK, and build https://github.com/stereolabs/zed-ros2-wrapper (5.1 or later) in your workspace

gazebo:
  color: rgbd_camera/image
  depth: rgbd_camera/depth_image
  camera_info: rgbd_camera/camera_info
  frame: camera_link
  parameters: {use_sim_time: true, x_forward: true}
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
