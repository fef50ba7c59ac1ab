belief network "burglar"
node Burglary {
  type : discrete [ 2 ] = { "no", "yes" };
}
node Earthquake {
  type : discrete [ 2 ] = { "no", "yes" };
}
node Alarm {
  type : discrete [ 2 ] = { "no", "yes" };
}
node JohnCalls {
  type : discrete [ 2 ] = { "no", "yes" };
}
node MaryCalls {
  type : discrete [ 2 ] = { "no", "yes" };
}
probability ( Burglary ) {
  0.999, 0.001;
}
probability ( Earthquake ) {
  0.998, 0.002;
}
probability ( Alarm | Burglary, Earthquake ) {
  (0, 0) : 0.999, 0.001;
  (1, 0) : 0.06, 0.94;
  (0, 1) : 0.71, 0.29;
  (1, 1) : 0.05, 0.95;
}
probability ( JohnCalls | Alarm ) {
  (0) : 0.95, 0.05;
  (1) : 0.1, 0.9;
}
probability ( MaryCalls | Alarm ) {
  (0) : 0.99, 0.01;
  (1) : 0.3, 0.7;
}
