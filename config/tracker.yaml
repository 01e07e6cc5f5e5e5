# The tracker node's parameters, at their defaults. Pass your copy to a launch file as params_file:=FILE.
# All but autostart can also be changed while the node runs, with `ros2 param set`.
/**:
  ros__parameters:
    # fusion, constrained or depth_context.
    tracker: fusion

    # The primary target in the first frame: "x,y,w,h" for a box, "x,y" for the object under a pixel, "nearest",
    # "person", or "class:NAME" for a detector's class. Empty waits for a selection.
    target: ""

    # Every candidate of these classes becomes a target: a list, or text with commas.
    track_classes: ""

    # Where "nearest" and "person" look, in metres and degrees from the optical axis.
    # search:
    #   min_range: 0.3
    #   max_range: 6.0
    #   max_angle: 35.0

    # raw, compressed or zstd; for colour also ffmpeg or foxglove (video), and for depth also compressedDepth.
    # As with image_transport, the transport's name is added to the topic's.
    color_transport: raw
    depth_transport: raw

    # auto subscribes reliably unless a publisher is best effort. reliable and best_effort fix the choice.
    reliability: auto

    # Metres for each unit of depth. 0 takes integers as millimetres and floats as metres.
    depth_scale: 0.0

    # Depth whose frame id differs from colour's is registered by TF and its camera_info, or else refused.
    # Set this if the images line up already.
    assume_registered: false

    # The frame of the 3-D outputs, such as odom. The camera's pose in it comes from TF. Empty keeps the camera's frame.
    fixed_frame: ""

    # The name of the camera's optical frame (z forward, x right, y down), if its images do not give it.
    # Empty keeps the colour image's frame id.
    frame_id: ""

    # The images name a frame with x forward and z up, as Gazebo's do. A frame with "optical" in its name never has.
    x_forward: false

    # Broadcast <namespace>/target_<id> on /tf for each target in view.
    publish_tf: false

    # Seconds of frames to keep, so that a slow detector's box can start on its own frame and catch up.
    # Never more than 128 frames or 256 MiB.
    history: 2.0

    # Configure and activate at start-up. false leaves that to a lifecycle manager, such as Nav2's.
    autostart: true

    # Each tracker's own parameters go under its name. `ros2 param list` and `ros2 param describe` show them.
    # depth_context:
    #   learning_rate: 0.1
