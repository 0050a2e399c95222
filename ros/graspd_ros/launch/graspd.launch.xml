<launch>
  <arg name="params" description="Your cell's parameters: a copy of config/cell.yaml"/>
  <arg name="use_sim_time" default="false"/>

  <node pkg="graspd_ros" exec="station" name="graspd" output="screen">
    <param from="$(var params)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
